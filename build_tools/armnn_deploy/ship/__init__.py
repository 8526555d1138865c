"""What leaves the tool: new projects, SDKs, release tarballs, notices and SBOMs."""
