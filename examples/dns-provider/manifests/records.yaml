apiVersion: dns.example.org/v1alpha1
kind: Record
metadata:
  name: www
spec:
  forProvider:
    name: www
    type: A
    ttl: 300
    values: [192.0.2.10, 192.0.2.11]
---
apiVersion: dns.example.org/v1alpha1
kind: Record
metadata:
  name: mail
spec:
  forProvider:
    name: "@"
    type: MX
    ttl: 3600
    values: [10 mail.example.org]
---
apiVersion: dns.example.org/v1alpha1
kind: Record
metadata:
  name: dmarc
spec:
  forProvider:
    name: _dmarc
    type: TXT
    ttl: 3600
    values: ['"v=DMARC1; p=reject"']
