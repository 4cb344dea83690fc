apiVersion: v2
name: hook-unknown-field
version: 0.1.0
