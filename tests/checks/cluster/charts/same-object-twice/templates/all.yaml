apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  mode: one
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  mode: one
