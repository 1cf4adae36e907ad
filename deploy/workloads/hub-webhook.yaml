# The webhook that records who asked for an action.
apiVersion: v1
kind: Service
metadata: {name: lifeboat-hub-webhook, namespace: lifeboat-system}
spec:
  selector: {app.kubernetes.io/name: lifeboat-hub}
  ports:
    - {name: webhook, port: 443, targetPort: webhook, appProtocol: https}
---
# The hub manager fills this in, once it has a certificate.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: lifeboat-hub-webhook}
