apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gadgets.{{ .Release.Name }}.example.com
spec:
  group: {{ .Release.Name }}.example.com
  scope: Namespaced
  preserveUnknownFields: false
  names: {plural: gadgets, singular: gadget, kind: Gadget}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object}
