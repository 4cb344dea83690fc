apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {example.com/gather: "{{ .Release.Name }}"}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-part
  labels: {example.com/gather: "{{ .Release.Name }}"}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
