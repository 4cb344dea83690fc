apiVersion: v2
name: custom-empty-labels
version: 0.1.0
