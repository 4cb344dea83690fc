apiVersion: v2
name: aggregated-null-rules
version: 0.1.0
