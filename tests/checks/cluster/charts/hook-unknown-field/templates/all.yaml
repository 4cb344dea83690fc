apiVersion: batch/v1
kind: Job
metadata:
  name: seed
  annotations:
    helm.sh/hook: post-install,post-upgrade
spec:
  ttlSecondsAfterFinished: 600
  template:
    spec:
      backoffLimit: 2
      restartPolicy: Never
      containers: [{name: main, image: "registry.example/seed:1"}]
