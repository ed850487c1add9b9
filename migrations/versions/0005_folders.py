"""A recipe carries a zip of the user's folders, where it carried an extractor's one file."""

import io
import zipfile

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute("ALTER TABLE recipe RENAME COLUMN extractor TO folders")
    recipe = sa.table("recipe", sa.column("id"), sa.column("folders", sa.LargeBinary))
    connection = op.get_bind()
    for id in connection.scalars(sa.select(recipe.c.id).where(recipe.c.folders.is_not(None))).all():
        weights = connection.scalars(sa.select(recipe.c.folders).where(recipe.c.id == id)).one()
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr(zipfile.ZipInfo("extractor/extractor.npz"), weights)
        op.execute(sa.update(recipe).where(recipe.c.id == id).values(folders=packed.getvalue()))
