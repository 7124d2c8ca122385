"""What all services share, and the only package that imports moto. It knows no service of ours."""
