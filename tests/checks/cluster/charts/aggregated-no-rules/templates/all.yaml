apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {example.com/collect: "{{ .Release.Name }}"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-part
  labels: {example.com/collect: "{{ .Release.Name }}"}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
