"""Small, audited, static Arm NN programs. The command line is the only public interface."""
