# A stand-in for Buildroot: as much of its generic package as an exported one uses. It is not
# Buildroot, and builds no dependency. Give it EXTERNAL, O, PRIMARY_SITE and a .config in O.

include $(O)/.config

BUILD_DIR = $(O)/build
HOST_DIR = $(O)/host
STAGING_DIR = $(HOST_DIR)/sysroot
TARGET_DIR = $(O)/target
TARGET_CXX = $(HOST_DIR)/bin/arm-buildroot-linux-gnueabihf-g++
TARGET_CXXFLAGS = -D_LARGEFILE_SOURCE -D_FILE_OFFSET_BITS=64 -O2 -g0 -D_FORTIFY_SOURCE=1
TARGET_LDFLAGS = $(if $(BR2_STATIC_LIBS),-static)
TARGET_MAKE_ENV = PATH="$(HOST_DIR)/bin:$$PATH"
PARALLEL_JOBS = 2
TAR = tar
TAR_OPTIONS = -xf

suitable-extractor = $(if $(filter %.xz,$(1)),xzcat,$(if $(filter %.bz2,$(1)),bzcat,zcat))

define generic-package
NAME := $(notdir $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST)))))
PKG := $$(shell echo $$(NAME) | tr a-z.- A-Z__)
$$(PKG)_DL_DIR = $(O)/dl
endef

BR2_EXTERNAL_$(shell sed -n 's/^name: //p' $(EXTERNAL)/external.desc)_PATH = $(EXTERNAL)
include $(EXTERNAL)/external.mk

DIR = $(BUILD_DIR)/$(NAME)-$($(PKG)_VERSION)
SOURCE = $(NAME)-$($(PKG)_VERSION).tar.gz
DOWNLOADS = $(notdir $($(PKG)_EXTRA_DOWNLOADS))

check = for file in $(1); do \
	grep -qxF "sha256  $$(sha256sum $$file | cut -d' ' -f1)  $$file" \
		$(EXTERNAL)/package/$(NAME)/$(NAME).hash || { echo "wrong hash: $$file"; exit 1; }; done

source:
	mkdir -p $(O)/dl
	cp $($(PKG)_SITE)/$(SOURCE) $(addprefix $(PRIMARY_SITE)/,$(DOWNLOADS)) $(O)/dl
	cd $(O)/dl && $(call check,$(SOURCE) $(DOWNLOADS))

$(DIR)/.extracted:
	mkdir -p $(@D)
	tar -C $(@D) --strip-components=1 -xf $(O)/dl/$(SOURCE)
	$(foreach hook,$($(PKG)_POST_EXTRACT_HOOKS),$(call $(hook)))
	touch $@

$(DIR)/.built: $(DIR)/.extracted
	$($(PKG)_BUILD_CMDS)
	touch $@

$(DIR)/.installed: $(DIR)/.built
	$($(PKG)_INSTALL_TARGET_CMDS)
	touch $@

extract: $(DIR)/.extracted
install: $(DIR)/.installed
legal-info: extract
	cd $(DIR) && $(call check,$($(PKG)_LICENSE_FILES))

print-%:
	@echo '$(strip $($*))'
