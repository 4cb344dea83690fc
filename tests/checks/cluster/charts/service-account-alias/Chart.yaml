apiVersion: v2
name: service-account-alias
version: 0.1.0
