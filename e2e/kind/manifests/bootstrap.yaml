apiVersion: v1
kind: Config
current-context: hub
contexts:
  - name: hub
    context: {cluster: hub, user: bootstrap}
clusters:
  - name: hub
    cluster: {server: "{{ .Server }}", certificate-authority-data: "{{ .CA }}"}
users:
  - name: bootstrap
    user: {token: "{{ .Token }}"}
