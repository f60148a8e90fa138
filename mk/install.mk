# Installation and packages. The manual pages are the pages of docs/, so each fact is written once.
PREFIX ?= /usr/local
root = $(DESTDIR)$(PREFIX)

PAGES := $(patsubst docs/%.md,%,$(filter-out docs/command.md,$(wildcard docs/*.md)))

# Each file that is installed, as SOURCE:PLACE.
INSTALLED := $(BUILD)/udtrace:bin/udtrace \
	cmd/completion.bash:share/bash-completion/completions/udtrace \
	$(BUILD)/man/udtrace.1:share/man/man1/udtrace.1 \
	$(foreach page,$(PAGES),$(BUILD)/man/udtrace-$(page).7:share/man/man7/udtrace-$(page).7) \
	$(foreach file,$(wildcard README.md CHANGELOG.md LICENSE docs/*.*),$(file):share/doc/udtrace/$(file)) \
	$(foreach file,$(wildcard examples/*.* examples/*/*),$(file):share/doc/udtrace/$(file)) \
	$(foreach file,$(wildcard toolkit/*),$(file):share/udtrace/$(file)) \
	$(foreach file,$(wildcard toolkit/udtruss),$(file):bin/$(notdir $(file)))
installed_sources = $(foreach pair,$(INSTALLED),$(firstword $(subst :, ,$(pair))))

DIST := udtrace-$(VERSION)

.PHONY: man install uninstall dist deb check-package
man: $(filter $(BUILD)/man/%,$(installed_sources))

install: $(installed_sources) ## install under PREFIX (/usr/local), within DESTDIR
	@set -e; for pair in $(INSTALLED); do \
		source=$${pair%:*}; [ -x $$source ] && mode=755 || mode=644; \
		install -D -m $$mode $$source '$(root)'/$${pair#*:}; \
	done

uninstall: ## remove what install put there
	@for pair in $(INSTALLED); do rm -f '$(root)'/$${pair#*:}; done
	@for folder in '$(root)'/share/udtrace '$(root)'/share/doc/udtrace; do \
		[ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete; \
	done

$(BUILD)/man/udtrace.1: docs/command.md mk/manual-page | $(AFTER_DEPS)
	$(call say,MAN,$@) mk/manual-page $< udtrace 1 $(VERSION) >$@

$(BUILD)/man/udtrace-%.7: docs/%.md mk/manual-page | $(AFTER_DEPS)
	$(call say,MAN,$@) mk/manual-page $< udtrace-$* 7 $(VERSION) >$@

dist: ## write build/udtrace-VERSION.tar.gz from the last commit
	@mkdir -p $(BUILD)
	git archive --prefix=$(DIST)/ -o $(BUILD)/$(DIST).tar.gz HEAD

deb: $(installed_sources) ## write build/udtrace_VERSION_ARCH.deb
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/udtrace PREFIX=/usr
	mk/build-deb $(BUILD)/deb $(VERSION) $(BUILD)

check-package: deb dist ## as root: install the .deb, a clone and the tarball, and use each
	tests/package/check $(BUILD)/udtrace_$(VERSION)_*.deb $(BUILD)/$(DIST).tar.gz
