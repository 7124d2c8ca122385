image: public.ecr.aws/nginx/nginx:stable
replicas: 2
nodeSelector: {}
