apiVersion: v2
name: null-unknown-field
version: 0.1.0
