apiVersion: v2
name: replicas-beside-keda
version: 0.1.0
