"""All that is known about the pinned Arm NN and ACL. `docs/upgrading.md` says how to move on."""
