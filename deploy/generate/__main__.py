from deploy.generate import DEPLOY, generated_files

for path, text in generated_files().items():
    path.write_text(text, encoding="utf-8")
    print(f"Wrote {path.relative_to(DEPLOY.parent)}")
