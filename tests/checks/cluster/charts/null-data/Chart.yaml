apiVersion: v2
name: null-data
version: 0.1.0
