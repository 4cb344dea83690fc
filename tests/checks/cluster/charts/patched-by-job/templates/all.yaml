apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: "{{ .Release.Name }}"
  annotations:
    cert-manager.io/inject-ca-from: "{{ .Release.Namespace }}/gate"
webhooks:
  - name: gate.example.com
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    rules:
      - {apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}
    clientConfig:
      service: {name: gate, namespace: "{{ .Release.Namespace }}"}
