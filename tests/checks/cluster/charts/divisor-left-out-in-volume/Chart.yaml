apiVersion: v2
name: divisor-left-out-in-volume
version: 0.1.0
