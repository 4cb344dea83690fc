apiVersion: v2
name: custom-null
version: 0.1.0
