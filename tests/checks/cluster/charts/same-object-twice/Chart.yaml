apiVersion: v2
name: same-object-twice
version: 0.1.0
