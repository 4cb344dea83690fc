apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: "{{ .Release.Name }}"
webhooks:
  - name: gate.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    rules:
      - {apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}
    clientConfig:
      service: {name: gate, namespace: "{{ .Release.Namespace }}"}
      caBundle:
