apiVersion: example.com/v1
kind: Route
metadata:
  name: web
spec:
  backends:
    - name: web
