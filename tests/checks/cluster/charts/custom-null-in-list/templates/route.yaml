apiVersion: example.com/v1
kind: Route
metadata:
  name: null-in-list
spec:
  backends:
    - name:
      weight: 2
