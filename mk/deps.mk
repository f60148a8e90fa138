# Set-up on a fresh machine. With other goals, only the packages that those goals need.
packages_for = $(shell awk '/^($(1)) / { print $$2 }' packages.txt)

other_goals := $(filter-out deps,$(MAKECMDGOALS))
ifeq ($(other_goals),)
package_groups := build|test|lint
else ifeq ($(filter-out all demo install,$(other_goals)),)
package_groups := build
else ifeq ($(filter-out all demo check,$(other_goals)),)
package_groups := build|test
else ifeq ($(filter-out all bench,$(other_goals)),)
package_groups := build|bench
else
package_groups := build|test|lint
endif

.PHONY: deps
deps: ## install the packages of packages.txt, as root or through sudo
	@mk/install-packages $(call packages_for,$(package_groups))
