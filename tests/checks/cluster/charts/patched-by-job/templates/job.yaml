apiVersion: batch/v1
kind: Job
metadata:
  name: harden
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example/kubectl:1
          command:
            - kubectl
            - patch
            - validatingwebhookconfiguration/{{ .Release.Name }}
            - --patch={"webhooks":[{"name":"gate.example.com","failurePolicy":"Fail"}]}
