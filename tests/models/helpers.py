BACKGROUND = [f"p{i:03d}" for i in range(100, 160)]
