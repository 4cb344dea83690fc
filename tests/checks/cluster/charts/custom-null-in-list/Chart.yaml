apiVersion: v2
name: custom-null-in-list
version: 0.1.0
