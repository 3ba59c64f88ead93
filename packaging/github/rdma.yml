# Copy this to .github/workflows/. It needs a self-hosted runner with RDMA and rdmadoctor.
name: RDMA
on: [push]
jobs:
  test:
    runs-on: [self-hosted, linux]
    steps:
      - name: Check RDMA
        run: rdmadoctor check --strict --timeout 60
      # Your own steps go here. If any fails, an RDMA report is saved as an artifact.
      - if: failure()
        run: rdmadoctor check --no-traffic --timeout 60 --json --output rdma.json || true
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: rdma-report
          path: rdma.json
