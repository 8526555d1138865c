from armnn_deploy.cli.main import main

main(prog_name="armnn-deploy")
