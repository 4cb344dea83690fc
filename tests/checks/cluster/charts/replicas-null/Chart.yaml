apiVersion: v2
name: replicas-null
version: 0.1.0
