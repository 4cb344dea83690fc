apiVersion: v2
name: misspelt-case
version: 0.1.0
