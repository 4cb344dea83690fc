apiVersion: v2
name: custom-default-in-list
version: 0.1.0
