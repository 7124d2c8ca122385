# The sandbox's programs exist only for linux/amd64, so build with `--platform linux/amd64`.
FROM python:3.12-bookworm AS base
RUN test "$(uname -m)" = x86_64 || { echo 'Build with --platform linux/amd64.' >&2; exit 1; }
RUN useradd --create-home --shell /bin/bash dev
USER dev

# The dev container stops at `base`, and runs `make tools` in the clone.
FROM base
ENV PATH=/home/dev/venv/bin:$PATH
COPY --chown=dev pyproject.toml README.md LICENSE /home/dev/eks-components/
COPY --chown=dev eks_components /home/dev/eks-components/eks_components
RUN python -m venv /home/dev/venv \
    && pip install --no-cache-dir --no-compile '/home/dev/eks-components[policy,sandbox]' \
    && python -m eks_components.sandbox.tools
WORKDIR /project
ENTRYPOINT ["eks-components"]
CMD ["sandbox"]
