# Recipes use relative paths only, so the checkout's path may contain spaces.

.DEFAULT_GOAL := help
.PHONY: help build test lint demo demo-aws demo-manager update tools clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' Makefile

build: ## Build every program into bin/
	go build -o bin/ ./cmd/...

test: tools build ## Run all tests, end-to-end ones included; narrow with ARGS='-run X ./pkg/...'
	@hack/test.sh $(ARGS)

lint: ## Run golangci-lint and go vet
	@hack/lint.sh

demo: build ## Run the demo on a local API server; KEEP=1 leaves it running
	@hack/install-kubernetes.sh
	go build -o .tools/demo ./test/demo
	@exec hack/with-test-env.sh .tools/demo

demo-aws: tools build ## Run the AWS demo on moto and a local API server
	go build -o .tools/demo ./test/demo
	@exec hack/with-test-env.sh .tools/demo aws

demo-manager: build ## Show a Secret copied, synchronised and cleaned up on a local API server
	@hack/install-kubernetes.sh
	go build -o .tools/demomanager ./test/demomanager
	@exec hack/with-test-env.sh .tools/demomanager

update: ## Regenerate the CRDs and the generated docs
	@hack/update-crds.sh
	go test ./pkg/vsphere/internal/settings ./pkg/aws/internal/settings ./pkg/aws/internal/annotations -update

tools: ## Find etcd, the Kubernetes programs and moto, or install them into .tools/
	@hack/install-kubernetes.sh
	@hack/install-moto.sh
	@hack/install-controller-manager.sh

# setup-envtest leaves its folders read-only.
clean: ## Remove bin/ and .tools/
	@[ ! -d .tools ] || chmod -R u+w .tools
	rm -rf bin .tools
