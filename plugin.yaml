# Without an apiVersion, so that Helm 3 and Helm 4 both read it.
name: idem
version: 0.2.0
usage: find what a chart changes on every render
description: Find what a Helm chart changes on every render, name the line, and prove a fix.
platformCommand:
  - command: sh
    args: ["${HELM_PLUGIN_DIR}/scripts/helm-plugin.sh"]
hooks:
  install: sh "$HELM_PLUGIN_DIR/scripts/install.sh" "$HELM_PLUGIN_DIR/.plugin-venv"
  update: sh "$HELM_PLUGIN_DIR/scripts/install.sh" "$HELM_PLUGIN_DIR/.plugin-venv"
