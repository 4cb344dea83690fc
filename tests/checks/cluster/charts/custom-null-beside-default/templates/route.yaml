apiVersion: example.com/v1
kind: Route
metadata:
  name: null-beside-default
spec:
  backends:
    - name: web
    - name:
      weight: 2
