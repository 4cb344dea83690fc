apiVersion: v2
name: null-unknown-field-beside-empties
version: 0.1.0
