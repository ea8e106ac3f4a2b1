replicas: 1
port: 80
greeting: hello
token: none
