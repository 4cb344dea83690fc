apiVersion: example.com/v1
kind: Route
metadata:
  name: web
  labels: {}
spec:
  host: a.example
