apiVersion: v2
name: patched-by-job
version: 0.1.0
