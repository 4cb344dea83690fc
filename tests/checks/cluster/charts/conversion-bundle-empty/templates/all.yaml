apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cogs.{{ .Release.Name }}.example.com
spec:
  group: {{ .Release.Name }}.example.com
  scope: Namespaced
  names: {kind: Cog, plural: cogs}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {name: gate, namespace: "{{ .Release.Namespace }}"}
        caBundle: ""
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
