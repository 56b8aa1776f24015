SHELL := /bin/bash
PYTHON ?= python3
PYTHON310 ?= 3.10
DATA ?= ../shared/data
DEV := $(CURDIR)/.venv-dev
UV := .venv-demo/bin/uv
ROOT := $(filter 0,$(shell id -u))
KILTED := $(CURDIR)/.venv-kilted
enter = . $(1)/bin/activate && export AMENT_PREFIX_PATH=$(1)
ENTER := $(call enter,$(DEV))
# ROS and Dask run in a network namespace that has only loopback.
ISOLATED := export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST && \
	unshare $(if $(ROOT),-n,-rn) sh -c 'ip link set lo up && exec "$$@"' sh
LOOPBACK := $(ENTER) && . install/setup.bash && $(ISOLATED)
TRAIN := $(ENTER) && scene-categorizer train $(DATA)/stills $(DATA)/stills_world out/extra \
	--landmarks pedestrian_crossing,junction,overpass,bridge --conditions light,weather,surface
APT := $(if $(ROOT),,sudo) apt-get
SYSTEM := chromium cmake g++ iproute2 libssl-dev libyaml-dev python3-cv-bridge python3-dev \
	python3-sensor-msgs util-linux

.PHONY: demo test test-humble test-kilted installs lint nodes system benchmark generated \
	model model-accurate model-fast

demo: .venv-demo/ready
	.venv-demo/bin/scene-categorizer demo --out out/demo

test: lint nodes
	$(ENTER) && pytest -m "not loopback"
	$(LOOPBACK) pytest -m loopback

# The tests that need neither ROS nor torch, on the versions that Humble and JetPack 6 have.
# The demo runs outside the checkout, so it also checks that the wheel is whole.
test-humble: $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON310) .venv-humble
	$(UV) pip install --quiet --python .venv-humble ".[tune,map]" -r requirements-test.txt \
		"numpy<1.25" "onnxruntime<1.21" onnx
	cd .venv-humble && bin/scene-categorizer demo --out demo && \
		bin/scene-categorizer replay demo/synthetic_drive.mcap --out demo --mcap
	.venv-humble/bin/pytest -m "not loopback and not full_install"

# The live tests on Kilted, with messages that check their fields' types as Humble's always do.
test-kilted: system $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(KILTED)
	$(UV) pip install --quiet --python $(KILTED) -r requirements-kilted.txt --editable ".[map]" onnx
	$(call enter,$(KILTED)) && colcon --log-base $(KILTED)/log build --paths . \
		--build-base $(KILTED)/build --install-base $(KILTED)/install --event-handlers console_direct-
	$(call enter,$(KILTED)) && . $(KILTED)/install/setup.bash && export ROS_PYTHON_CHECK_FIELDS=1 && \
		$(ISOLATED) pytest -m loopback test/ros

installs: $(UV)
	$(PYTHON) scripts/resolve_installs.py $(CURDIR)/$(UV)

lint: $(DEV)/ready
	$(ENTER) && ruff check . && ruff format --check . && mypy && lint-imports

nodes: system $(DEV)/ready
	$(ENTER) && colcon build --event-handlers console_direct-

benchmark: nodes .venv-demo/ready
	$(LOOPBACK) python -m benchmarks.$(or $(NAME),speed) $(DATA)

# Each trains from its trunk's published weights; `fast` also learns from `accurate`.
model: model-accurate
	$(MAKE) model-fast

model-accurate: $(DEV)/ready out/extra/labels.csv
	$(TRAIN) --model accurate --epochs 5 --out out/accurate.onnx
	mv out/accurate.onnx scene_categorizer/inference/

model-fast: $(DEV)/ready out/extra/labels.csv
	$(TRAIN) --model fast --teacher accurate --epochs 40 --out out/fast.onnx
	mv out/fast.onnx scene_categorizer/inference/

out/extra/labels.csv: | $(DEV)/ready
	$(ENTER) && python scripts/fetch_pictures.py out/extra

generated: $(DEV)/ready
	$(ENTER) && python scripts/generate.py

system:
	@dpkg -s $(SYSTEM) >/dev/null 2>&1 || \
		{ $(APT) update -qq && $(APT) install -y -qq --no-install-recommends $(SYSTEM); }

$(UV):
	$(PYTHON) -m venv .venv-demo || \
		{ $(APT) update -qq && $(APT) install -y -qq python3-venv && $(PYTHON) -m venv .venv-demo; }
	.venv-demo/bin/pip install --quiet uv

.venv-demo/ready: setup.cfg | $(UV)
	$(UV) pip install --quiet --compile-bytecode --python .venv-demo --editable ".[tune,map]"
	touch $@

$(DEV)/ready: setup.cfg requirements-dev.txt requirements-test.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(DEV)
	$(UV) pip install --quiet --python $(DEV) -r requirements-dev.txt \
		--editable ".[train,tune,fleet,map,tensorrt-rtx]"
	touch $@
