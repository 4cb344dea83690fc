apiVersion: v2
name: custom-null-beside-default
version: 0.1.0
