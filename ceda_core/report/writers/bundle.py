"""The figures as a journal wants them: a file for each, and their legends apart."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from ceda_core.plots.printing import printed
from ceda_core.report.document import Report


def write(report: Report) -> bytes:
    """A zip of each figure as vector PDF and as PNG at 600 dpi."""
    file, wanted = BytesIO(), report.sharing.figure_width
    legends = [report.title, report.source, report.hiding]
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as bundle:
        for drawn in report.figures:
            legends.append(f"{drawn.label}. {drawn.title}. {drawn.caption}")
            if drawn.figure is None:
                continue
            image = printed(drawn.figure, wanted)
            bundle.writestr(f"figure-{drawn.number}.pdf", image.pdf())
            bundle.writestr(f"figure-{drawn.number}.png", image.png(600))
            wider = f", since its text does not fit in {wanted} mm" * (image.width != wanted)
            legends[-1] += f"\n[{image.width:.0f} × {image.height:.0f} mm{wider}.]"
        bundle.writestr("legends.txt", "\n\n".join(filter(None, legends)) + "\n")
    return file.getvalue()
