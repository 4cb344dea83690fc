apiVersion: v2
name: custom-unknown-field
version: 0.1.0
