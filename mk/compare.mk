# make compare-peers [PEERS=FILE] [NCCL=PATH] [MSCCLPP=PATH] [ROWS=small,large] [COMPARE_RANKS=2,4,8] [COMPARE_OUT=DIR] [THOROUGH=1]
.PHONY: compare-peers
compare-peers: build
	python3 benchmarks/compare_peers.py $(if $(PEERS),'@$(PEERS)') $(if $(NCCL),--nccl '$(NCCL)') \
	  $(if $(MSCCLPP),--mscclpp '$(MSCCLPP)') $(if $(ROWS),--rows '$(ROWS)') $(if $(THOROUGH),--thorough) \
	  $(if $(COMPARE_RANKS),--ranks '$(COMPARE_RANKS)') $(if $(COMPARE_OUT),--out '$(COMPARE_OUT)')
