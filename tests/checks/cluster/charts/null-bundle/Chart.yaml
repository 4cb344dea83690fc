apiVersion: v2
name: null-bundle
version: 0.1.0
